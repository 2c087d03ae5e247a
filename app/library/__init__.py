"""Benchmark problems: the knapsack, the Santa Fe ant and the tutorial's demos."""
