"""Maths for ISAR: focusing, image formation, features and masks."""
