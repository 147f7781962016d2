scenes: 2
updates: 4
batch: 8
