name: huber
epsilon: 1.35
