"""Gradients on the CPU, worked out by hand. Tests hold them to autograd.

At this size autograd spends most of its time between operations and on padding. Here BLAS multiplies only the real
options' and objects' rows, and one compiled loop does all that lies between two products.
"""
