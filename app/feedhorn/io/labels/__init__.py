"""Reference labels, read onto a scene's grid."""
