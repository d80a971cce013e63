# Gao et al.'s table: altruism can break up a coalition that selfish players keep.
study: exhibit
exhibit: altruism_table
