# Made by: priorplan usv train --out DIR --seed 0
format_version: 1
method: a
heading: 1.0
clearance: 0.919
velocity: 4.653
line: 4.886
safe_distance: 0.229
horizon: 1.577
lookahead: 0.5
detour: 1.0
shadow: 1.0
