"""`afterstate-td`: TD(λ) on the values of what moves leave behind."""
