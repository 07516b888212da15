// For source maps. The types make each line's number differ from that in the generated script.
interface Item {
    price: number;
}

function addPrices(rounds: number): number {
    let total = 0;

    for (let i = 0; i < rounds; i++) total = (total * 31 + i) % 1000003; // the loop
    return total;
}

const euros: string = "€𝒳";

const checkOut = (item: Item): number => addPrices(item.price) + addPrices(euros.length);

for (let round = 0; round < 300; round++) checkOut({ price: 100000 });
