"""What a run keeps on the disk, and what is made of that later: resuming and plots."""
