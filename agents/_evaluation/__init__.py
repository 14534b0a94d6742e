"""Measuring players: by sampling, exactly, against each other, and mistake by mistake."""
