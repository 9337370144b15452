"""A textbook's eight wheat plots, and what R 4.2 makes of them."""

ROWS = [
    ["nitrogen", "yield"],
    [40.0, 24.0],
    [60.0, 27.0],
    [80.0, 30.0],
    [100.0, 33.0],
    [120.0, 35.0],
    [140.0, 37.0],
    [160.0, 39.0],
    [180.0, 39.0],
]
INTERCEPT, SLOPE, ADJUSTED = 20.690476, 0.11190476, 0.9592253
AT_150 = [37.47619, 34.430293, 40.522088]  # with its 95% prediction interval
