"""Pretrained networks as features: their files, their inputs, and running them."""
