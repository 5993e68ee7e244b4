"""Saliency that depends on where the eye is now (Kubota et al. 2012)."""
