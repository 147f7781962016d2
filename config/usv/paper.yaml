# The paper's set-up for PPO: three states, weights in steps of 0.1, and a learning rate of 0.003.
# It gives 30,000 iterations without a unit; we read them as actions (6 x 5 x 8 x 128 = 30,720).
observation: three_states
actions: discrete
hold: 1
rounds: 6
updates: 5
environments: 8
steps: 128
batch: 256
learning_rate: 0.003
final_learning_rate: 0.003
