"""What surrogates.py needs: test functions, the contestants, and an optimiser."""
