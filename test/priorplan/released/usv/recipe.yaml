search: {generations: 1, candidates: 4, cases: 1}
learned: {rounds: 2, updates: 1, environments: 2, steps: 16, epochs: 2, hidden: [8]}
stages: []
