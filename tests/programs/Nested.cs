// A local function in a nested type, called from a nested type that has no namespace.
using System.Runtime.CompilerServices;

class Outer
{
    class Inner
    {
        static int Main() => Shop.Till.Basket<int>.Drawer.Count() == 0 ? 1 : 0;
    }
}

namespace Shop.Till
{
    class Basket<T>
    {
        public class Drawer
        {
            [MethodImpl(MethodImplOptions.NoInlining)]
            public static long Count()
            {
                return Add(1) + 1;

                [MethodImpl(MethodImplOptions.NoInlining)]
                static long Add(long sum)
                {
                    for (int i = 0; i < 20000000; i++) sum = sum * 31 % 1000003 + i;
                    return sum;
                }
            }
        }
    }
}
