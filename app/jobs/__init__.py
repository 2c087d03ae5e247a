"""Executors that run tasks under a timeout and a memory cap, locally or on Dask, and admission control."""
