"""Training on simulated radar echoes."""
