-- Decides the requests in ARGV[4], one after another.

local ADMITTED, WAITING, FULL, LIMITED, WAITING_PAUSED, REFUSED_CLOSED, NOT_OPEN = 0, 1, 2, 3, 4, 5, 6
local NO_PASS, PASS_ACCEPTED, PASS_SPENT, PASS_EXPIRED = 0, 1, 2, 3
local BY_ARRIVAL, DRAWN, FRONT, LOTS, PASS_LEAD = 0, 1, 2, 2 ^ 44, 200 * 365 * 86400 * SECOND
local MAX_JOIN_ADDRESSES = 250000

-- The verdict on the request at hand. The visitor has a claim if `joined` is set; an insider's prefetch sets only `entered`.
local outcome, pass, standing, entering, extended, hadRow, joined, entered, seatUntil, placeUntil, position, ahead

local function seated(row) joined, entered, seatUntil, extended = row.joined, row.entered, row.at, row.at == row.extended end

local function admit(row)
  entering = occupy(row)
  seated(row)
end

local function keepOut(why)
  outcome = gate == CLOSED and REFUSED_CLOSED or gate == PAUSED and why == WAITING and WAITING_PAUSED or
    early and why == WAITING and NOT_OPEN or why
  return true
end

local function recentJoins()
  local times = call('HGET', KEYS[JOINS], req.address) or call('HGET', KEYS[OLD_JOINS], req.address) or ''
  local low, high = 0, #times / 8
  while low < high do
    local middle = floor((low + high) / 2)
    if unpack('<d', times, middle * 8 + 1) <= now - MINUTE then low = middle + 1 else high = middle end
  end
  return times:sub(low * 8 + 1)
end

local function refused()
  if gate ~= CLOSED and pass == PASS_ACCEPTED then return false end
  if gate == CLOSED or size[PRESENT] + size[AWAY] >= queueLimit then return keepOut(FULL) end
  return joinsPerIP > 0 and #recentJoins() / 8 >= joinsPerIP and keepOut(LIMITED)
end

local function hasSpareSeat()
  return gate == RELEASED or size[PRESENT] == 0 and canSeat() and freeSeats() > sum('out', round)
end

local function judgePass()
  if size[SPENT] > 0 and call('HEXISTS', KEYS[ROWS], 's' .. req.pass) == 1 then return PASS_SPENT end
  return now < req.passExpires and PASS_ACCEPTED or PASS_EXPIRED
end

local function stand(place)
  local since, ownTicket = place.since, req.joined == place.joined
  local stands = since < 0 and FRONT or (since <= LOTS or early) and DRAWN or BY_ARRIVAL
  if ownTicket and (req.hadRow or now - req.issued <= round) then stands = max(stands, req.standing) end
  if stands ~= FRONT and pass == PASS_ACCEPTED and gate ~= CLOSED then
    stands = FRONT
    void(req.pass, 0, req.passExpires)
    setCount('p' .. place.id, req.pass)
  end
  if stands == FRONT then
    since = place.joined - PASS_LEAD
  elseif stands == DRAWN and ownTicket and req.lot > 0 and since == place.joined then
    since = req.lot
  end
  if since ~= place.since then delete(place) end
  place.since = since
  return stands
end

local function newPlace(since) return {id = req.id, state = PRESENT, since = since, joined = since, missedTurn = 0} end

local function checkIn(place)
  if gate == RELEASED then
    delete(place)
    return admit(newSeat(place.id, place.joined))
  end
  if now - lastCheckIn >= turnValidity and size[PRESENT] + size[AWAY] > freeSeats() then holdUntil = max(holdUntil, now + round) end
  lastCheckIn = now
  if place.state == AWAY and place.missedTurn == 0 then departures = max(0, departures - 1) end
  place.state, place.at, place.source = PRESENT, now, source
  local stands = stand(place)
  put(place)

  local _, moved = callWaiters(VISIT_BATCH)
  local row = moved and get(place.id)
  if row and row.state == CALLED then return admit(row) end

  keepOut(WAITING)
  joined, placeUntil, standing = place.joined, now + abandonAfter, stands
  if early then return end
  ahead = call('ZRANK', KEYS[READY], place.id)
  position = 1 + (size[AWAY] == 0 and ahead or call('ZRANK', KEYS[LINE], place.id))
end

local function join(since)
  if gate ~= RELEASED and (size[PRESENT] > 0 or not canSeat()) then
    if refused() then return end
    if joinsPerIP > 0 then
      local addresses = call('HLEN', KEYS[JOINS])
      if addresses < MAX_JOIN_ADDRESSES or call('HEXISTS', KEYS[JOINS], req.address) == 1 then
        call('HSET', KEYS[JOINS], req.address, recentJoins() .. pack('<d', now))
        keyMade = keyMade or addresses == 0
      end
    end
  end
  if not req.foreign and req.joined == since then tally('out', since) end
  checkIn(newPlace(since))
end

local function greet()
  if not hasSpareSeat() then
    if refused() then return end
    tally('out')
    keepOut(WAITING)
    hadRow, joined, placeUntil = false, now, now + abandonAfter
    if early then
      standing = DRAWN
    elseif pass == PASS_ACCEPTED then
      position, ahead = call('ZCOUNT', KEYS[LINE], '-inf', -1) + 1, call('ZCOUNT', KEYS[READY], '-inf', -1)
    else
      position, ahead = size[PRESENT] + size[AWAY] + 1, size[PRESENT]
    end
    return
  end
  local row = newSeat(req.id, now)
  if gate == RELEASED then
    row.at, row.entered, hadRow = firstExpiry(now), now, false
    return seated(row)
  end
  enter(row)
  local held = tonumber(call('HGET', KEYS[COUNTS], 'a' .. req.address) or 0)
  if cookielessSeats > 0 and held >= cookielessSeats then
    row.cookie, row.at, placeUntil = ON_PROBATION, min(row.at, now + BRIEF_SEAT), now + abandonAfter
  else
    row.cookie, row.address = AWAITING_COOKIE, req.address
    setCount('a' .. req.address, held + 1)
  end
  put(row)
  entering = true
  seated(row)
end

local function visit()
  if not req.hasTicket and req.purpose <= POLL then return greet() end
  local row, forSeat, forPlace = appraise()
  if req.purpose == PREFETCH then
    if forSeat or row and row.state == INSIDE then entered = now elseif gate ~= RELEASED then keepOut(WAITING) end
  elseif req.purpose >= LEAVE then
    row = seatToAmend(row, forSeat)
    if row then admit(row) end
  elseif row and row.state <= CALLED then
    admit(row)
  elseif forSeat then
    admit(restoredSeat(row))
  elseif row then
    checkIn(row)
  elseif forPlace and req.hadRow then
    checkIn(newPlace(req.joined))
  elseif forPlace then
    join(req.joined)
  elseif hasSpareSeat() then
    admit(newSeat(req.id, now))
  else
    join(now)
  end
end

advance(VISIT_BATCH)
local requests, from, verdicts = ARGV[4], 1, {}
while from <= #requests do
  if from > 1 and ownClock then now = now + 1 end -- so that they keep their order
  from = readRequest(requests, from)
  outcome, entering, hadRow, joined, entered, seatUntil, placeUntil, position, ahead = ADMITTED, false, true, 0, 0, 0, 0, 0, 0
  pass, standing, extended = req.passExpires > 0 and judgePass() or NO_PASS, BY_ARRIVAL, false
  visit()
  verdicts[#verdicts + 1] = pack('<BBBBBBddddddd', outcome, entering and 1 or 0, pass, standing, extended and 1 or 0, hadRow and 1 or 0,
    now, joined, entered, seatUntil, placeUntil, position, ahead)
end
return finish() .. table.concat(verdicts)
