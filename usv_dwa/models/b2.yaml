# Made by: priorplan usv train --out DIR --config tiny.yaml --seed 0
format_version: 1
heading: 1.0
clearance: 0.261
velocity: 1.0
line: 3.556
safe_distance: 0.338
horizon: 1.561
lookahead: 0.5
detour: 1.0
shadow: 1.0
