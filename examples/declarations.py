"""Generates declarations.csv: made-up import declarations, a few of them wrong on purpose.

python examples/declarations.py
"""

import csv
import datetime
import random
from pathlib import Path

ROWS = 1200
#: Tariff code, goods, usual price for a kilogram, usual kilograms, duty rate.
GOODS = [
    ("020110", "beef carcasses", 5.2, 9000, 0.128),
    ("030617", "frozen shrimp", 8.9, 6000, 0.12),
    ("090111", "green coffee", 4.1, 12000, 0.0),
    ("610910", "cotton T-shirts", 22.8, 1500, 0.12),
    ("640399", "leather shoes", 31.0, 1100, 0.08),
    ("851713", "smartphones", 1450.0, 180, 0.0),
]
ORIGINS = ["BR", "CN", "DE", "IN", "NA", "TH", "VN"]
#: Row, and the factors by which its declared value and mass are wrong.
FAULTS = {
    137: (0.2, 1),  # under-declared
    402: (0.15, 1),
    655: (10, 1),  # a slipped decimal point
    871: (1, 10),
    1093: (0.25, 1),
}
MASS_LEFT_OUT = {58, 944}


def main() -> None:
    draw = random.Random(7)
    with Path(__file__).with_name("declarations.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        header = "declaration,date,importer,hs6,goods,origin,net_mass,value,unit_price,duty_rate"
        writer.writerow(header.split(","))
        for row in range(1, ROWS + 1):
            hs6, goods, price, mass, rate = draw.choice(GOODS)
            net_mass = mass * draw.uniform(0.4, 1.6)
            value = net_mass * price * draw.lognormvariate(0, 0.06)
            value_factor, mass_factor = FAULTS.get(row, (1, 1))
            value, net_mass = round(value * value_factor, 2), round(net_mass * mass_factor, 1)
            has_mass = row not in MASS_LEFT_OUT
            writer.writerow(
                [
                    f"D{row:05}",
                    datetime.date(2026, 1, 1) + datetime.timedelta(days=row * 364 // ROWS),
                    f"I{draw.randrange(1, 61):03}",
                    hs6,
                    goods,
                    draw.choice(ORIGINS),
                    net_mass if has_mass else "",
                    value,
                    round(value / net_mass, 2) if has_mass else "",
                    rate,
                ]
            )


if __name__ == "__main__":
    main()
