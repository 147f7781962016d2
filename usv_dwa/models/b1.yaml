# Made by: priorplan usv train --out DIR --seed 0
format_version: 1
method: b1
heading: 1.0
clearance: 0.95
velocity: 5.227
line: 5.868
safe_distance: 0.223
horizon: 1.438
lookahead: 0.5
detour: 1.0
shadow: 1.0
