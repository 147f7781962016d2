# Made by: priorplan usv train --out DIR --config tiny.yaml --seed 0
format_version: 1
heading: 1.0
clearance: 0.909
velocity: 8.982
line: 4.314
safe_distance: 0.225
horizon: 1.356
lookahead: 0.5
detour: 1.0
shadow: 1.0
