"""The library calls that read and write files. Each library is imported when a file needs it."""
