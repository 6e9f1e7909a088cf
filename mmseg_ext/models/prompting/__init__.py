"""Choosing an object with points and boxes."""
