# @package _global_
study: collection
