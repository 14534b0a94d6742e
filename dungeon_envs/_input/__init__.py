"""Reading and checking the files and values that users give."""
