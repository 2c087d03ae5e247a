"""A short tour: the order in which to visit ten cities and come home.

A permutation gives each city one codon and sorts the cities by them, so every child is a whole tour.
"""

from math import acos, cos, radians, sin

import svgarden

EARTH_RADIUS_KM = 6_371
CITIES = {
    "Amsterdam": (52.37, 4.90),
    "Berlin": (52.52, 13.40),
    "Lisbon": (38.72, -9.14),
    "London": (51.51, -0.13),
    "Madrid": (40.42, -3.70),
    "Paris": (48.86, 2.35),
    "Prague": (50.08, 14.44),
    "Rome": (41.90, 12.50),
    "Vienna": (48.21, 16.37),
    "Warsaw": (52.23, 21.01),
}


def compute_distance(origin, destination):
    latitude, longitude, other_latitude, other_longitude = map(radians, CITIES[origin] + CITIES[destination])
    cosine = sin(latitude) * sin(other_latitude) + cos(latitude) * cos(other_latitude) * cos(
        longitude - other_longitude
    )
    return EARTH_RADIUS_KM * acos(cosine)


def compute_length(tour):
    return round(sum(map(compute_distance, tour, tour[1:] + tour[:1], strict=True)))


search = svgarden.evolve(svgarden.Permutation(CITIES), compute_length, minimise=True, stalled=40, seed=1)

print(" - ".join(search.best))
print(f"{search.best_fitness:,.0f} km, from {search.history[0].best:,.0f} km in the first generation")
