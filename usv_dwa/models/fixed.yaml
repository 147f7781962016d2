# Made by: priorplan usv train --out DIR --seed 0
format_version: 1
method: fixed
heading: 1.0
clearance: 0.111
velocity: 0.583
line: 2.004
safe_distance: 0.14
horizon: 0.878
lookahead: 0.395
detour: 0.273
shadow: 2.787
