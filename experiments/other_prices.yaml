# Games that approach 3/2 in the core, 2 under coarse federation, and 6/5 for the price of stability.
study: exhibit
exhibit: other_prices
