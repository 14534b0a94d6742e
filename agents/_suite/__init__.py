"""The benchmark suite: fixed tasks, results on them, and reports that set those beside ours."""
