# The five properties of modularity.
study: exhibit
exhibit: modularity
