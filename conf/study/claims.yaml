# @package _global_
study: claims
games: 10000
