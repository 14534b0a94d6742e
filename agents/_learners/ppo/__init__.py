"""sb3-contrib's `MaskablePPO` as a learner."""
