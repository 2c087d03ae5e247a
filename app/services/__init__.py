"""Use cases on stored data. The pages, the REST API and the commands all call these functions."""
