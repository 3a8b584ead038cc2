"""Where bytes come from: files on disk, buffers in memory and archives."""
