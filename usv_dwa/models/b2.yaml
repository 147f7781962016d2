# Made by: priorplan usv train --out DIR --seed 0
format_version: 1
method: b2
heading: 1.0
clearance: 0.118
velocity: 1.0
line: 4.255
safe_distance: 0.157
horizon: 1.587
lookahead: 0.5
detour: 1.0
shadow: 1.0
