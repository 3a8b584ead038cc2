"""How arrays are stored. These readers do not know what the values mean."""
