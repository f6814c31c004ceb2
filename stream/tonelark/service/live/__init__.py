"""Live streams: sockets, inbox, admission, scheduler, decoding, analysis, storing, delivery."""
