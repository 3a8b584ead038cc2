"""The stages of an operation on a scene, and running them in this process."""
