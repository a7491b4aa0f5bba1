"""The parts of papers.py."""
