models:
  - name: bias_sets
    description: One row per word of a bias test's sets.
    columns:
      - name: test
        description: The bias test's name.
      - name: role
        description: >-
          `x` and `y` for the targets, `a` and `b` for the attributes, and `plus` and `minus` for
          the two sides of the direction's pairs.
      - name: word_set
        description: The set's name in study.yml.
      - name: position
        description: The word's place in its set, from 1.
      - name: word
        description: A tracked word or phrase.
      - name: used
        description: Whether the test uses it, which needs every model to have it at every step.
