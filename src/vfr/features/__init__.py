"""Crops to vectors."""
