# @package _global_
study: search
players: 5
goal: anarchy
