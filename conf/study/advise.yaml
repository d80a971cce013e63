# @package _global_
study: advise
replicates: 500
