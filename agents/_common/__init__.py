"""What every other folder may use: errors, notes, progress, reports, figures and the user's own code."""
