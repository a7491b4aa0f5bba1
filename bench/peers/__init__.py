"""Other libraries, timed beside gprelm."""
