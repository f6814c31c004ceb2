"""`tonelark annotate`, in three steps: `plan` the files, `work` through them, and `output`."""
