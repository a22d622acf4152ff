-- Builds and walks binary trees.
local function build(depth)
  if depth == 0 then return {} end
  return { build(depth - 1), build(depth - 1) }
end

local function count(tree)
  return tree[1] and 1 + count(tree[1]) + count(tree[2]) or 1
end

local words = {}
for round = 1, 50 do
  words[round] = string.format("%d:%d", round, count(build(14))):gsub("%d", "%0%0")
end
table.sort(words, function(a, b) return a > b end)
print(words[1])
