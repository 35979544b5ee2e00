"""Denoising: before and after."""
