# Made by: priorplan usv train --out DIR --config tiny.yaml --seed 0
format_version: 1
heading: 1.0
clearance: 0.22
velocity: 0.802
line: 3.744
safe_distance: 0.191
horizon: 0.83
lookahead: 0.124
detour: 0.48
shadow: 1.462
