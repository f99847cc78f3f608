-- A number on its own, in the same bytes as a number in a record.

local function packNumber(n) return packBytes('<d', n) end

local function unpackNumber(raw, from) return (unpackBytes('<d', raw, from)) end
